from typing import Annotated

from fastapi import Query

from app.accounts import service
from app.accounts.schemas import AccountView, IssuedKey, KeyView, NewAccount
from app.api.dependencies import Admin, Anyone, TheRegistry
from app.api.guard import guarded_router
from app.schemas import Id, Page, Paging

router = guarded_router("accounts")


@router.get("/account")
def read_own_account(registry: TheRegistry, caller: Anyone) -> AccountView:
    return service.read(registry, caller.id)


@router.post("/keys", status_code=201)
def issue_key(registry: TheRegistry, caller: Anyone) -> IssuedKey:
    """One more key for your own account."""
    return service.issue_key(registry, caller.id)


@router.delete("/keys/{key_id}")
def revoke_key(registry: TheRegistry, caller: Anyone, key_id: Id) -> KeyView:
    """Revoke one of your keys. An admin can revoke anyone's."""
    return service.revoke_key(registry, key_id, by=caller)


@router.post("/accounts", status_code=201)
def create_account(registry: TheRegistry, _: Admin, new: NewAccount) -> IssuedKey:
    """For admins."""
    return service.create(registry, new)


@router.get("/accounts")
def list_accounts(registry: TheRegistry, _: Admin, paging: Annotated[Paging, Query()]) -> Page[AccountView]:
    """For admins."""
    return service.list_all(registry, paging)
