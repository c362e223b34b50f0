import pytest

from symgeo.symbolic.domains.domain import Domain


@pytest.fixture
def no_witnesses(monkeypatch):
    """Sample points stop most hopeless searches early, and so would hide a wrong rule."""
    monkeypatch.setattr(Domain, "_witnesses", [])
