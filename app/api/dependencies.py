"""What routes ask for. The providers are `async` so that they cost no trip to the thread pool."""

from typing import Annotated, cast

from fastapi import Depends, Request, params

from app.accounts.roles import Role
from app.accounts.service import require
from app.accounts.tables import Account
from app.errors import NotReady
from app.registry import Registry
from app.verifications.catalogue import Catalogue


async def registry_of(request: Request) -> Registry:
    return cast(Registry, request.app.state.registry)


async def _catalogue_of(request: Request) -> Catalogue:
    if (catalogue := request.app.state.catalogue) is None:
        raise NotReady("The registry is loading its encoder. The first start takes a few minutes.", retry_after=5)
    return cast(Catalogue, catalogue)


def _caller(*roles: Role) -> params.Depends:
    async def permitted(request: Request) -> Account:
        caller: Account = request.state.caller
        require(caller, *roles)
        return caller

    return params.Depends(permitted)


TheRegistry = Annotated[Registry, Depends(registry_of)]
TheCatalogue = Annotated[Catalogue, Depends(_catalogue_of)]

Anyone = Annotated[Account, _caller(*Role)]
Artist = Annotated[Account, _caller(Role.ARTIST)]
Admin = Annotated[Account, _caller(Role.ADMIN)]
ArtistOrAdmin = Annotated[Account, _caller(Role.ARTIST, Role.ADMIN)]
