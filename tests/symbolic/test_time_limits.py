"""Everything ends: with a result, with "undecided", or with an error of ours."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import symgeo as sg
from symgeo.symbolic import time_limits

pytestmark = pytest.mark.default_time_limit


def endless():
    while True:
        sum(range(100))


def test_the_time_limit_stops_a_step_in_any_thread():
    stopped = threading.Event()

    def step():
        try:
            endless()
        finally:
            stopped.set()

    def limited():
        with sg.time_limit(0.05):
            return time_limits.within_limit(step)

    with ThreadPoolExecutor() as pool:
        assert pool.submit(limited).result() is None
    assert stopped.wait(30)


def test_a_step_ends_with_the_one_around_it():
    assert time_limits.within_limit(lambda: time_limits.within_limit(endless, 1e6), 0.05) is None


def test_a_job_with_nothing_to_fall_back_on_is_refused(monkeypatch):
    monkeypatch.setattr(time_limits, "own_limit", lambda: 0.01)
    with pytest.raises(sg.TooLongError, match=r"counting took more than 0\.04 s"):
        time_limits.or_refuse(endless, "counting")


def test_a_search_that_ran_out_is_repeated_only_with_more_time():
    calls = []

    @time_limits.remembered_search(time_limits.current_limit)
    def search(key):
        calls.append(key)
        return endless() if time_limits.current_limit() < 1 else key

    with sg.time_limit(0.2):
        assert (search("a"), search("a"), calls) == (None, None, ["a"])
    assert (search("a"), search("a"), calls) == ("a", "a", ["a", "a"])
