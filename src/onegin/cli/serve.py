"""`onegin serve`."""

import ipaddress
import threading
import webbrowser

import click

from onegin.cli import options
from onegin.cli.command import Command
from onegin.cli.report import note
from onegin.errors import import_extra, warn
from onegin.kinds.loading import load
from onegin.text.tokenize.tokenizer import Tokenizer


@click.command(cls=Command)
@click.argument("models", nargs=-1, required=True, metavar="MODEL...")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. 0.0.0.0 lets other machines in.",
)
@click.option(
    "--port",
    default=1913,
    show_default=True,
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port to listen on. 0 takes any that is free.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="Answer to this host name too. May be repeated.",
)
@click.option("--open", "browse", is_flag=True, help="Open the page in your browser.")
@options.with_tokenizer
@options.spell_option
def serve(
    models: tuple[str, ...],
    host: str,
    port: int,
    names: tuple[str, ...],
    browse: bool,
    tokenizer: Tokenizer | None,
    spell: bool | None,
) -> None:
    """Look inside models on a web page, and offer them through a JSON API.

    Prints the page's address, and runs until Ctrl-C. Two models are shown side by side.
    """
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "explore")
    from onegin.explore.app import application
    from onegin.explore.server import address_of, listen, server_for
    from onegin.explore.shelf import Shelf

    # The port comes first, since loading can take a while.
    with listen(host, port) as listener:
        shelf = Shelf((path, load(path, tokenizer=tokenizer, spell=spell)) for path in models)
        server = server_for(application(shelf, [host, *names]))
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            warn("there is no password: whoever can reach this port can query the models.")
        address = address_of(listener)
        note(f"Serving {', '.join(each.name for each in shelf.descriptions)}. Stop with Ctrl-C.")
        print(address, flush=True)
        if browse:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])
