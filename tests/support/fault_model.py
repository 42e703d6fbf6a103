"""Random work under random faults, against a plain model of what was acknowledged.

A face is a number. Each belongs to one person at most, so the model knows which name it must get.
"""

import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from copy import deepcopy
from itertools import count
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from sqlalchemy import select

from facelearn.pipeline.enrollment.samples import Samples
from facelearn.pipeline.faces import Box
from facelearn.pipeline.shots.shots import Crop, Shot
from facelearn.pipeline.tracking.reports import TrackReport
from facelearn.service.app.opening import context_for, open_context, open_database
from facelearn.service.bus.messages import CameraReport, faces_of
from facelearn.service.gallery import enrolling, erasing, merging, verdicts
from facelearn.service.gallery import people as changes
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.gallery.samples import delete_samples
from facelearn.service.gallery.submissions import Submission
from facelearn.service.model.current import CurrentModel
from facelearn.service.store import backups, leases, people, recognitions, samples, schema, snapshots
from facelearn.service.store.database import OUTAGES
from facelearn.service.store.dialects.sqlite import Sqlite
from facelearn.service.workers.learn import LearnWorker
from facelearn.service.workers.match import MatchWorker
from facelearn.service.workers.warm_up import WarmUp
from tests.support.crowds import face_of
from tests.support.faults import Crash, DeafBus, Saboteur
from tests.support.pictures import saved

FAULTS = st.one_of(
    st.tuples(st.sampled_from(["crash before a commit", "crash after a commit"]), st.sampled_from([0, 0, 0, 1])),
    st.tuples(st.just("full disk"), st.integers(0, 12)),
    st.none(),
)
PICK, BOX = st.integers(0, 99), Box(0, 0, 9, 9)
BLANK = saved(np.zeros((16, 16, 3), np.uint8))


def mark(face, view):
    return f"<face {face} view {view}>".encode()


def marked(jpeg):
    return tuple(map(int, jpeg[len(BLANK) :].strip(b"<>").split()[1::2]))


class Service(RuleBasedStateMachine):
    """`people` maps a name to whether they are active and to their samples; `visits` maps each to its name."""

    new_store, struck = None, Counter()

    def __init__(self):
        super().__init__()
        self.scratch, self.numbers = tempfile.TemporaryDirectory(), count(1)
        self.settings = type(self).new_store(Path(self.scratch.name))
        self.watcher = open_context(self.settings)  # Another worker, which outlives every crash.
        self.people, self.visits, self.denied = {}, {}, set()
        self.late, self.erased, self.context = [], set(), None
        self.restart()

    def restart(self):
        if self.context:
            self.context.close()
        with closing(open_context(self.settings)) as opened:
            self.context = context_for(
                opened.choice, self.settings, open_database(self.settings), DeafBus(), opened.front_end
            )
        WarmUp(self.context, needs_kernels=False).step()
        with self.context.database.write() as connection:
            leases.dismiss(connection, everybody=True)
        self.saboteur, self.learner = Saboteur(self.context.database), LearnWorker(self.context, "learner")

    def teardown(self):
        for context in (self.context, self.watcher):
            context.close()
        self.scratch.cleanup()

    # The model, and the checks

    def stored(self, database):
        with database.read() as connection:
            rows = connection.execute(select(schema.people)).all()
            names, crops = {row.label: row.name for row in rows}, connection.execute(select(schema.samples)).all()
            everybody = {r.name: (r.active, {marked(c.jpeg) for c in crops if c.label == r.label}) for r in rows}
            visits = [
                (marked(row.jpeg), names.get(row.label))
                for row in connection.execute(
                    select(schema.recognitions.c.label, schema.crops.c.jpeg).outerjoin(schema.crops)
                )
            ]
        assert (len(everybody), len(dict(visits))) == (len(rows), len(visits)), "something is stored twice"
        return everybody, dict(visits)

    def attempt(self, fault, work, expect=lambda: None):
        """Acknowledged work is all there. Other work is all there or not at all. Returns whether it is there."""
        before = deepcopy((self.people, self.visits))
        expect()
        self.saboteur.arm(*fault or (None, 0))
        is_acknowledged = False
        with suppress(Crash, *OUTAGES):
            work()
            is_acknowledged = True
        assert is_acknowledged or self.saboteur.has_struck
        has_struck = self.saboteur.has_struck
        self.saboteur.arm(None, 0)
        if has_struck and fault[0].startswith("crash"):
            self.restart()
        stored = self.stored(self.watcher.database)
        if not (is_done := stored == (self.people, self.visits)):
            assert not is_acknowledged, f"acknowledged, but {stored} is stored for {self.people}, {self.visits}"
            assert stored == before, "half of a change is stored"
            self.people, self.visits = before
        if has_struck:
            self.after_fault(fault[0])
        return is_done

    def owner(self, face):
        return next((name for name, (_, own) in self.people.items() if face in dict(own)), None)

    def name_for(self, face):
        return name if (name := self.owner(face)) and self.people[name][0] else None

    def check_names(self):
        faces = sorted({face for face, _ in self.ever} - self.denied)
        fresh = CurrentModel(self.context.front_end.space, 0)
        for model in (self.context.model, self.watcher.model, fresh):
            with self.watcher.database.read() as connection:
                recognizer = model.current(connection).recognizer
                labels = [recognizer.identify([face_of(self.context, face, 0)])[0].label for face in faces]
                known = people.by_label(connection, labels)
            assert [label and known[label].name for label in labels] == [self.name_for(face) for face in faces]

    def check_erasure(self):
        with self.watcher.database.read() as connection:
            rows = (row for table in schema.metadata.sorted_tables for row in connection.execute(select(table)))
            held = b"".join(value for row in rows for value in row if isinstance(value, bytes))
        held += b"".join(file.read_bytes() for file in self.settings.data_dir.glob("facelearn.db*"))
        assert [each for each in self.erased if mark(*each) in held] == []

    def after_fault(self, kind):
        self.struck[kind] += 1
        self.check_names()
        self.check_erasure()
        self.check_backup()

    def check_backup(self):
        file = Path(self.scratch.name, "backup.zip")
        with file.open("wb") as out, self.watcher.database.read() as connection:
            backups.write_backup(connection, out)
        with closing(Sqlite(Path(self.scratch.name, "restored.db"))) as restored:
            restored.upgrade()
            with restored.write() as connection:
                backups.restore_backup(connection, file, backups.check_backup(file)["format"])
            assert self.stored(restored) == (self.people, self.visits)

    def pick(self, number, among=None):
        among = sorted(self.people if among is None else among)
        return among[number % len(among)]

    def row(self, name):
        with self.watcher.database.read() as connection:
            (person,) = people.called(connection, name)
            return person, samples.of_person(connection, person.label)

    def ids_of(self, name, chosen):
        digests = {samples.digest(self.shot(*each)) for each in chosen}
        return [sample.id for sample in self.row(name)[1] if sample.digest in digests]

    def shot(self, face, view):
        return Shot(Crop(BLANK + mark(face, view), BOX), face_of(self.context, face, view), 0.9)

    # The work

    @initialize()
    def begin(self):
        self.ever = set()
        for _ in range(2):
            self.enroll(0, True, False, None)

    @rule(who=PICK, is_new=st.booleans(), replaces=st.booleans(), fault=FAULTS)
    def enroll(self, who, is_new, replaces, fault):
        face = next(self.numbers)
        name, new = f"P{face}" if is_new or not self.people else self.pick(who), {(face, 0), (face, 1)}
        active, own = self.people.get(name, (True, set()))
        offered = [Submission("invented", "clip", Samples([self.shot(*each) for each in sorted(new)]))]
        self.ever |= new
        self.attempt(
            fault,
            lambda: enrolling.enroll(self.context, Enrollee.called(self.context, name), offered, replace=replaces),
            lambda: self.people.update({name: (active, new if replaces else own | new)}),
        )

    @precondition(lambda self: self.people)
    @rule(who=PICK, active=st.booleans(), fault=FAULTS)
    def sync(self, who, active, fault):
        """A row of a staff list: an external id, a new name, and leaving or returning."""
        old = self.pick(who)
        linked = self.row(old)[0].external_id
        new = f"P{next(self.numbers)}" if linked else old

        def expect():
            self.people[new] = active, self.people.pop(old)[1]
            self.visits = {visit: new if name == old else name for visit, name in self.visits.items()}

        details = {"external_id": linked or f"id {next(self.numbers)}", "name": new, "active": active}
        self.attempt(fault, lambda: changes.put_person(self.context, adopts=True, **details), expect)

    @precondition(lambda self: self.people)
    @rule(who=PICK, fault=FAULTS)
    def delete(self, who, fault):
        name = self.pick(who)
        id, theirs = self.row(name)[0].id, self.people[name][1] | {v for v, n in self.visits.items() if n == name}
        waiting = {visit for visit, _ in self.late if self.owner(visit[0]) == name and visit not in self.visits}

        def expect():
            del self.people[name]
            self.visits = {visit: other for visit, other in self.visits.items() if other != name}

        if self.attempt(fault, lambda: erasing.erase_person(self.context, id), expect):
            self.erased |= theirs | waiting
            while self.late:  # The worst moment for them.
                self.arrive_late(0, None)
            self.check_erasure()

    @precondition(lambda self: any(own for _, own in self.people.values()))
    @rule(who=PICK, which=PICK, fault=FAULTS)
    def delete_sample(self, who, which, fault):
        name = self.pick(who, [name for name, (_, own) in self.people.items() if own])
        (id,) = self.ids_of(name, [sample := self.pick(which, self.people[name][1])])
        if self.attempt(
            fault,
            lambda: delete_samples(self.context, lambda c: [samples.get(c, id)]),
            lambda: self.people[name][1].remove(sample),
        ):
            self.erased.add(sample)

    @precondition(lambda self: len(self.people) > 1)
    @rule(who=PICK, into=PICK, undoes=st.booleans(), fault=FAULTS, second=FAULTS)
    def merge(self, who, into, undoes, fault, second):
        name = self.pick(who)
        other, before = self.pick(into, self.people.keys() - {name}), deepcopy((self.people, self.visits))
        ids = self.row(name)[0].id, self.row(other)[0].id

        def expect():
            self.people[other][1].update(self.people.pop(name)[1])
            self.visits = {visit: other if own == name else own for visit, own in self.visits.items()}

        def expect_as_before():
            self.people, self.visits = before

        if self.attempt(fault, lambda: merging.merge_people(self.context, *ids), expect) and undoes:
            self.attempt(second, lambda: merging.undo_merge(self.context, ids[1], ids[0], None), expect_as_before)

    def splittable(self):
        """With two faces, and no visit of a face that is no longer theirs, which could go either way."""
        names = (name for name, (_, own) in self.people.items() if len(dict(own)) > 1)
        return [
            name
            for name in names
            if all(self.owner(face) == name for (face, _), own in self.visits.items() if own == name)
        ]

    @precondition(splittable)
    @rule(who=PICK, which=PICK, fault=FAULTS)
    def split(self, who, which, fault):
        name, new = self.pick(who, self.splittable()), f"P{next(self.numbers)}"
        face = self.pick(which, dict(self.people[name][1]))
        leaving = {sample for sample in self.people[name][1] if sample[0] == face}
        id, sample_ids = self.row(name)[0].id, self.ids_of(name, leaving)

        def expect():
            self.people[name][1].difference_update(leaving)
            self.people[new] = True, leaving
            self.visits |= {visit: new for visit, own in self.visits.items() if (visit[0], own) == (face, name)}

        self.attempt(fault, lambda: merging.split_person(self.context, id, new, sample_ids), expect)

    @rule(which=PICK, fate=st.sampled_from(["late", "repeated", "at once", "lost"]), fault=FAULTS)
    def visit(self, which, fate, fault):
        faces = [*sorted({face for face, _ in self.ever if self.owner(face)} - self.denied), next(self.numbers)]
        visit, now = (self.pick(which, faces), 10 + next(self.numbers)), time.time()
        shot, camera = self.shot(*visit), f"camera {visit[1]}"
        report = TrackReport(camera, now, now, True, BOX, np.tile(shot.vector, (5, 1)), [0.9] * 5, [shot.crop])
        message = CameraReport(camera, 1, self.context.front_end.space.id, [report])
        if fate in ("late", "repeated"):
            self.late.append((visit, message))
        if fate == "lost":
            self.after_fault("lost message")
        elif fate != "late":
            self.deliver(visit, message, fault)
        if fate == "repeated":
            self.late.append((visit, message))
            self.arrive_late(-1, None)

    @precondition(lambda self: self.late)
    @rule(which=PICK, fault=FAULTS)
    def arrive_late(self, which, fault):
        visit, message = self.late.pop(which % len(self.late))
        kind = "repeated message" if visit in self.visits else "late message"
        if visit[0] not in self.denied or visit in self.visits:
            self.deliver(visit, message, fault)
            self.after_fault(kind)

    def deliver(self, visit, message, fault):
        with self.watcher.database.read() as connection:  # After a deletion, a face without a name may be theirs.
            is_doubtful = snapshots.forgotten_at(connection) > message.reports[0].first_seen

        def expect():
            if visit not in self.visits and visit not in self.erased and (self.name_for(visit[0]) or not is_doubtful):
                self.visits[visit] = self.name_for(visit[0])

        def work():
            self.context.bus.put(faces_of(message.camera_id), message)
            MatchWorker(self.context).step()

        self.attempt(fault, work, expect)
        self.context.bus.clear(faces_of(message.camera_id))

    @precondition(lambda self: self.visits)
    @rule(which=PICK, who=st.none() | PICK, fault=FAULTS)
    def correct(self, which, who, fault):
        visit = self.pick(which, self.visits)
        name = self.pick(who) if who is not None and self.people else None
        with self.watcher.database.read() as connection:
            id = recognitions.of_track(connection, f"camera {visit[1]}").id
        self.denied.add(visit[0])  # Whether a correction outweighs the samples is for the gate's own tests.

        def work():
            if name:
                return verdicts.is_person(self.context, id, Enrollee.called(self.context, name))
            return verdicts.is_stranger(self.context, id)

        self.attempt(fault, work, lambda: self.visits.update({visit: name}))

    @rule(steps=st.integers(1, 3), fault=FAULTS, later=st.integers(0, 3))
    def learn(self, steps, fault, later):
        def work():
            for _ in range(steps):
                with self.context.database.write() as connection:
                    leases.renew(connection, "learner", "learn", leases.Progress())
                self.learner.step()

        self.attempt(fault and (fault[0], fault[1] + later), work)
        with self.watcher.database.write() as connection:
            leases.dismiss(connection, everybody=True)  # Or each enrollment would wait for it.
        self.check_names()
