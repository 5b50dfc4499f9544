import pytest

from onegin.errors import InputError, library_errors


class PanicException(BaseException):
    """As Rust's libraries raise."""


@pytest.mark.parametrize("kind", [Exception, PanicException])
def test_a_library_s_failure_becomes_one_message(kind):
    message = r"^a: damaged \(bad tag\)\. Copy it\.$"
    with pytest.raises(InputError, match=message), library_errors("a: damaged", "Copy it."):
        raise kind("bad tag.\nat line 7 of reader.rs")


@pytest.mark.parametrize("kind", [KeyboardInterrupt, MemoryError, BaseException])
def test_what_stops_the_program_is_not_blamed_on_the_file(kind):
    with pytest.raises(kind) as caught, library_errors("a: damaged", "Copy it."):
        raise kind
    assert caught.type is kind
