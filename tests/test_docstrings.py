"""`help()` teaches the library: each public function has an example, and the examples are true."""

import doctest
import inspect

import pytest

import onegin

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")
PUBLIC = [name for name in onegin.__all__ if callable(getattr(onegin, name))]


def functions_of(value):
    if inspect.isfunction(value):
        return [value]
    return [f for name, f in vars(value).items() if inspect.isfunction(f) and name[0] != "_"]


@pytest.mark.parametrize("name", PUBLIC)
def test_examples(name, tmp_path, monkeypatch):
    """A method's example may use the names that its class's example made."""
    monkeypatch.chdir(tmp_path)
    value, names = getattr(onegin, name), {"onegin": onegin}
    assert not value.__doc__.startswith(f"{name}("), "That docstring was made by Python."
    functions = functions_of(value)
    assert [each.__name__ for each in functions if ">>> " not in each.__doc__] == []
    for each in dict.fromkeys([value, *functions]):
        test = doctest.DocTestParser().get_doctest(each.__doc__, names, each.__name__, None, None)
        assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
        names = test.globs
