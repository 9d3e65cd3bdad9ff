from contextlib import closing

import pytest

from salbridge.pedestrians.sight import Sight, Source


@pytest.fixture
def oracle():
    with closing(Sight(Source("oracle"))) as sight:
        yield sight
