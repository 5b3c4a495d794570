from datetime import datetime

from pydantic import Field

from app.accounts.roles import Role
from app.schemas import Line, Schema


class NewAccount(Schema):
    name: Line = Field(examples=["Copyright office"])
    role: Role = Field(examples=[Role.REGULATOR])


class KeyView(Schema):
    id: str
    created_at: datetime
    revoked_at: datetime | None


class AccountView(NewAccount):
    id: str
    created_at: datetime
    keys: list[KeyView]


class IssuedKey(Schema):
    account_id: str
    key_id: str
    api_key: str
    """Shown this once: the registry keeps only its hash."""
