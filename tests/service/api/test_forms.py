from tests.support.pictures import portrait


def test_a_form_may_have_as_many_and_as_long_fields_as_the_first_release_took(start):
    api = start(no_workers=True)
    for fields in ({f"note {number}": "x" for number in range(1000)}, {"note": "x" * 2**20}):
        reply = api.post("/v1/recognize", data=fields, files={"file": ("photo.jpg", portrait("hopper"))})
        assert reply.status_code == 200, reply.text
