from concurrent.futures import ThreadPoolExecutor

from facelearn.service.bus import Channel, LocalBus


def test_a_full_channel_gives_up_its_oldest_messages():
    bus, channel = LocalBus(), Channel("faces", capacity=2)
    assert [bus.put(channel, number) for number in range(4)] == [[], [], [0], [1]]
    assert bus.take(Channel("other"), 0) is None
    assert [bus.take(channel, 0) for _ in range(3)] == [2, 3, None]


def test_each_message_reaches_exactly_one_taker():
    bus, channel = LocalBus(), Channel("faces", capacity=2000)
    with ThreadPoolExecutor(4) as pool:
        takers = [pool.submit(lambda: list(iter(lambda: bus.take(channel, 30), "end"))) for _ in range(4)]
        for message in [*range(1000), *["end"] * 4]:
            bus.put(channel, message)
    assert sorted(message for taker in takers for message in taker.result()) == list(range(1000))
