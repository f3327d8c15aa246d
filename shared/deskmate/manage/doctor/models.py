"""Whether a model can be used, and what to do if not."""

from deskmate.manage.doctor.finding import Verdict, broken, fine
from deskmate.model.claude import Claude
from deskmate.model.request import ModelCause, ModelError

_ANTHROPIC_FIXES = {
    ModelCause.CREDENTIALS: "Anthropic refused the key. Set ANTHROPIC_API_KEY to a valid one, "
    "and run `deskmate setup`.",
    ModelCause.UNKNOWN_MODEL: "Choose a model that this key can use.",
    ModelCause.SPEND_LIMIT: "Add credit or raise the limit in Anthropic's console.",
}
_NOT_OFFERED = "Choose a model that Bedrock offers in this region, or another BedrockRouting."
_BEDROCK_FIXES = {
    ModelCause.CREDENTIALS: "Bedrock refused your AWS credentials. They must allow "
    "bedrock:InvokeModelWithResponseStream, and the account needs access to the model, which is "
    "requested in Bedrock's console.",
    ModelCause.UNKNOWN_MODEL: _NOT_OFFERED,
    ModelCause.REJECTED: _NOT_OFFERED,
    ModelCause.RATE_LIMITED: "Try again, or raise the model's Bedrock quota in Service Quotas.",
}


def try_model(claude: Claude, model: str, *, on_bedrock: bool) -> Verdict:
    provider, fixes = ("Bedrock", _BEDROCK_FIXES) if on_bedrock else ("Anthropic", _ANTHROPIC_FIXES)
    try:
        claude.check(model)
    except ModelError as error:
        found = f"{model} is not available from {provider} ({error.cause.replace('_', ' ')})."
        return broken(found, fixes.get(error.cause, "Try again in a minute."))
    return fine(f"{model} is available from {provider}.")
