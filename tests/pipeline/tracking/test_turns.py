import threading

from facelearn.pipeline.tracking.turns import Need, Turns
from tests.support.waiting import until


def order_of(waiting):
    turns, order = Turns(1), []

    def ask(name, need, since):
        with turns.take(need, since=since, timeout=30) as has_come:
            order.append(has_come and name)

    threads = [threading.Thread(target=ask, args=(name, *how)) for name, how in waiting.items()]
    with turns.take(Need.NAMED, since=0, timeout=0):
        for thread in threads:
            thread.start()
        until(lambda: len(turns._waiting) == len(threads))
        with turns.take(Need.NEW_FACE, since=0, timeout=0.01) as has_come:
            assert not has_come
    for thread in threads:
        thread.join()
    return order


def test_a_new_face_comes_before_a_named_one():
    needs = [Need.NAMED, Need.NAMELESS, Need.NO_FACE, Need.NEW_FACE]
    assert order_of({need: (need, 100) for need in needs}) == needs[::-1]


def test_a_camera_that_has_waited_long_comes_before_all():
    assert order_of({"new": (Need.NEW_FACE, 100), "starved": (Need.NAMED, 96)}) == ["starved", "new"]


def test_the_number_of_turns_can_change_while_some_are_under_way():
    turns = Turns(1)

    def take():
        return turns.take(Need.NO_FACE, since=0, timeout=0)

    with take():
        turns.resize(2)
        with take() as second:
            turns.resize(1)
            with take() as third:
                assert (second, third) == (True, False)
    with take() as first, take() as second:
        assert (first, second) == (True, False)


def test_a_camera_that_is_waiting_gets_a_turn_that_is_added():
    turns = Turns(0)
    threading.Thread(target=lambda: until(lambda: len(turns._waiting)) and turns.resize(1), daemon=True).start()
    with turns.take(Need.NO_FACE, since=0, timeout=10) as has_turn:
        assert has_turn
