import pytest

from tests.openmp_opt.compilers import Compilers
from tests.openmp_opt.host import Host


@pytest.fixture(scope="session")
def compiled(llvm):
    return Compilers(llvm)


@pytest.fixture(scope="session")
def host(llvm, tmp_path_factory):
    return Host(llvm, tmp_path_factory.mktemp("team"))
