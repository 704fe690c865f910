"""`spidersvc login`."""

import argparse

from spidersvc.cli.messages import ask_secret, say
from spidersvc.client import Client, logins
from spidersvc.client.client import chosen_server, split_code
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.jobs import ADMIN
from spidersvc.protocol.text import printable


def _with_code(server: str, code: str) -> Client:
    client = Client(server, *split_code(code or ask_secret("Login code (ID:SECRET): ")))
    if client.id == ADMIN:
        raise BadInput("the admin's password is not saved; use --admin with the other commands")
    if not client.is_known():
        raise BadInput("the service does not know that ID and secret")
    return client


def _show_codes(client: Client) -> None:
    for code in client.codes():
        use = "from registering" if code["first"] else "used" if code["used"] else "never used"
        here = ", saved here" if code["current"] else ""
        print(printable(f"{code['id']}  {code['created'] or 'date unknown':20}  {use}{here}"))
    say("End one with: spidersvc login --withdraw ID")


def log_in(options: argparse.Namespace) -> int:
    server = chosen_server(options.server)
    if options.share:
        print(printable(Client.saved(server).new_code()))
        say("Whoever has this code is you on that service, until you withdraw it: see --codes.")
        return ExitCode.DONE
    if options.codes:
        _show_codes(Client.saved(server))
        return ExitCode.DONE
    if options.withdraw:
        withdrawn = Client.saved(server).withdraw_code(options.withdraw)
        say(f"Withdrawn, with every login that came from them: {', '.join(withdrawn) or 'none'}")
        return ExitCode.DONE
    client = None if options.code is None else _with_code(server, options.code)
    with logins.editing() as saved:
        if not options.replace and (code := saved.codes.get(server)):
            old = Client(server, *split_code(code))
            if not client and not old.is_known():
                raise BadInput("the service does not know your saved login; add --replace")
            if client and client.id != old.id and old.is_known():
                raise BadInput(f"you are {old.id} there, and would lose its jobs; add --replace")
            client = client or old
        client = client or Client.register(server, options.invite)
        saved.default, saved.codes[server] = server, f"{client.id}:{client.secret}"
    say(f"You are client {client.id} on {server}. The login is kept in {logins.path()}")
    return ExitCode.DONE
