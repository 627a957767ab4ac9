"""What a workflow step does when something happens to a task in it."""

from django.core.exceptions import ValidationError

from kandev.core.records import text_problem

MOVES = ("move_to_next", "move_to_previous", "move_to_step")
ACTIONS = {
    "on_enter": ("auto_start_agent", "reset_agent_context", "enable_plan_mode", "set_session_mode"),
    "on_turn_start": MOVES,
    "on_turn_complete": (*MOVES, "disable_plan_mode"),
    "on_exit": ("disable_plan_mode",),
}
SETTINGS = {"move_to_step": ("step_id", "the step to move to"), "set_session_mode": ("mode", "a mode")}
MAX_SETTING = 200


def validate_events(events: object) -> None:
    if not isinstance(events, dict):
        raise ValidationError('Give an object of events, such as {"on_enter": [{"type": "auto_start_agent"}]}.')
    for event, actions in events.items():
        if event not in ACTIONS:
            raise ValidationError(f"{event!r} is not an event. Use {', '.join(ACTIONS)}.")
        if not isinstance(actions, list) or not all(isinstance(action, dict) for action in actions):
            raise ValidationError(f"{event} takes a list of actions, each an object with a type.")
        for action in actions:
            if action.get("type") not in ACTIONS[event]:
                raise ValidationError(f"{event} has no action {action.get('type')!r}. Use {', '.join(ACTIONS[event])}.")
            _validate_config(action["type"], action.get("config") or {})


def _validate_config(kind: str, config: object) -> None:
    if not isinstance(config, dict):
        raise ValidationError(f"The config of {kind} must be an object.")
    if kind in SETTINGS:
        key, meaning = SETTINGS[kind]
        value = config.get(key)
        if not isinstance(value, str) or not value.strip() or len(value) > MAX_SETTING or text_problem(value):
            raise ValidationError(f"{kind} needs {meaning}, as config.{key}.")
