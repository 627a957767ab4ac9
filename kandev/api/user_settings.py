from typing import Any

from ninja import Router
from pydantic import BaseModel

from kandev.api.auth import Request
from kandev.api.model_schemas import takes_fields_of
from kandev.api.schemas import Body
from kandev.preferences import services
from kandev.preferences.models import UserSettings

router = Router(tags=["Settings"])


@takes_fields_of(UserSettings)
class Settings(Body):
    pass


class SavedSettings(BaseModel):
    settings: Settings


@router.get("/user/settings", response=SavedSettings)
def get_settings(request: Request) -> Any:
    return {"settings": services.settings_of(request.auth).as_dict()}


@router.patch("/user/settings", response=SavedSettings)
def update_settings(request: Request, body: Settings) -> Any:
    return {"settings": services.update_settings(request.auth, **body.named()).as_dict()}
