"""`zmark accounts`: for the operator, straight on the data folder."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.accounts.roles import Role
from app.cli.operate import open_registry
from app.cli.output import AsJson, print_json, say

if TYPE_CHECKING:
    from app.accounts.schemas import IssuedKey

cli = typer.Typer(help="Manage accounts and API keys in this machine's data folder.", no_args_is_help=True)


@cli.command()
def create(
    role: Annotated[Role, typer.Option()], name: Annotated[str, typer.Option()], as_json: AsJson = False
) -> None:
    """Create an account, and print its API key."""
    from pydantic import ValidationError

    from app.accounts import service
    from app.accounts.schemas import NewAccount

    try:
        new = NewAccount(name=name, role=role)
    except ValidationError as error:
        raise typer.BadParameter(error.errors()[0]["msg"], param_hint="--name") from error
    _show_key(service.create(open_registry(), new), as_json)


@cli.command("list")
def list_accounts(as_json: AsJson = False) -> None:
    """List accounts, and the ids of their valid keys."""
    from app.accounts import service
    from app.accounts.schemas import AccountFilter

    registry = open_registry()
    page = service.list_all(registry, AccountFilter())
    accounts = page.items
    while page.next:
        page = service.list_all(registry, AccountFilter(after=page.next))
        accounts += page.items
    if as_json:
        print_json([account.model_dump(mode="json") for account in accounts])
        return
    for account in accounts:
        say(f"{account.id}  {account.role:9}  {account.name}")
        for key in account.keys:
            if not key.revoked_at:
                say(f"  {key.id}  since {key.created_at:%Y-%m-%d}")


@cli.command()
def issue_key(account_id: str, as_json: AsJson = False) -> None:
    """Give an account one more API key."""
    from app.accounts import service

    _show_key(service.issue_key(open_registry(), account_id), as_json)


@cli.command()
def revoke_key(key_id: str) -> None:
    """Revoke an API key, with immediate effect."""
    from app.accounts import service

    say(f"Revoked {service.revoke_key(open_registry(), key_id).id}.")


@cli.command()
def password_link(
    account_id: str,
    url: Annotated[str, typer.Option(envvar="ZMARK_URL", help="The registry's address.")] = "http://127.0.0.1:8000",
) -> None:
    """Void an account's password, and print a one-time link for choosing a username and a new one."""
    from app.accounts import links

    say(links.reset_password(open_registry(), account_id, url).url)


def _show_key(issued: IssuedKey, as_json: bool) -> None:
    if as_json:
        print_json(issued.model_dump())
    else:
        say(f"Issued a key for {issued.account_id}. It is shown this once:")
        say(f"export ZMARK_API_KEY={issued.api_key}", "bold")
