"""The history as CSV: its time zone, and the mark of a corrected visit."""

import csv

from tests.support.running import problem
from tests.support.site import Site


def test_the_times_are_in_utc_unless_a_zone_is_given_and_a_corrected_visit_is_marked(start):
    api = start(no_workers=True)
    site = Site(api, "Grace Hopper")
    site.sees("Grace Hopper", "hall", "2026-01-05T12:00:00Z")
    api.correct(site.sees("Grace Hopper", "hall", "2026-07-05T12:00:00Z"), "stranger")

    def exported(**query):
        rows = csv.DictReader(api.get("/v1/recognitions.csv", params=query).text.splitlines())
        return [(row["first_seen"], row["corrected"]) for row in rows]

    assert exported() == [("2026-07-05T12:00:00.000000Z", "true"), ("2026-01-05T12:00:00.000000Z", "false")]
    assert exported(tz="Europe/Oslo") == [("2026-07-05T14:00:00+02:00", "true"), ("2026-01-05T13:00:00+01:00", "false")]
    assert "is not a time zone" in problem(api.get("/v1/recognitions.csv?tz=Oslo"), 422)


def test_somebody_absent_has_empty_times(start):
    api = start(no_workers=True)
    site = Site(api, "Grace Hopper", "Eileen Collins")
    site.sees("Grace Hopper", "hall", 0)
    rows = csv.DictReader(api.get("/v1/attendance.csv", params={"absent": True}).text.splitlines())
    assert {(row["first_seen"], row["last_seen"]) for row in rows if row["person"] == "Eileen Collins"} == {("", "")}
