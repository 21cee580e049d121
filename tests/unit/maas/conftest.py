import pytest

from tests.support.maas import Site


@pytest.fixture
def make_site():
    sites = []

    def make(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield make
    for site in sites:
        site.maas.stop()


@pytest.fixture
def site(make_site):
    return make_site()
