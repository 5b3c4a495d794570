import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from app.accounts.roles import Role
from app.accounts.schemas import AccountView, IssuedKey, KeyView, NewAccount
from app.accounts.tables import Account, ApiKey
from app.db import now
from app.errors import Forbidden, Unauthenticated
from app.queries import one, page
from app.registry import Registry
from app.schemas import Page, Paging
from app.storage import sha256


def create(registry: Registry, new: NewAccount) -> IssuedKey:
    with registry.db.write() as session:
        session.add(account := Account(name=new.name, role=new.role))
        return _issue(session, account)


def issue_key(registry: Registry, account_id: str) -> IssuedKey:
    with registry.db.write() as session:
        return _issue(session, _find(session, account_id))


def revoke_key(registry: Registry, key_id: str, *, by: Account | None = None) -> KeyView:
    """Revoke a key for its holder or an admin or, without `by`, for the operator at the command line."""
    query = select(ApiKey).where(ApiKey.id == key_id)
    if by and by.role is not Role.ADMIN:
        query = query.where(ApiKey.account_id == by.id)
    with registry.db.write() as session:
        key = one(session, query, "key")
        key.revoked_at = key.revoked_at or now()
        return KeyView.model_validate(key)


def authenticate(registry: Registry, api_key: str) -> Account:
    query = select(Account).join(ApiKey).where(ApiKey.sha256 == sha256(api_key.encode()), ApiKey.revoked_at.is_(None))
    with registry.db.read() as session:
        if account := session.scalar(query):
            return account
    raise Unauthenticated("Send a valid API key, as `Authorization: Bearer KEY`.")


def require(account: Account, *roles: Role) -> None:
    if account.role not in roles:
        raise Forbidden(f"This needs the role of {' or '.join(roles)}, and yours is {account.role}.")


def read(registry: Registry, account_id: str) -> AccountView:
    with registry.db.read() as session:
        return AccountView.model_validate(_find(session, account_id))


def list_all(registry: Registry, paging: Paging) -> Page[AccountView]:
    query = select(Account).options(selectinload(Account.keys))
    with registry.db.read() as session:
        return page(session, query, Account.id, paging, AccountView.model_validate)


def _find(session: Session, account_id: str) -> Account:
    return one(session, select(Account).where(Account.id == account_id), "account")


def _issue(session: Session, account: Account) -> IssuedKey:
    api_key = f"zmk_{secrets.token_urlsafe(32)}"
    account.keys.append(key := ApiKey(sha256=sha256(api_key.encode())))
    session.flush()
    return IssuedKey(account_id=account.id, key_id=key.id, api_key=api_key)
