"""Which two frames a field joins: the part that every flow shares."""

from pydantic import Field

from vadframe import Params, Stage, Window


class LagParams(Params):
    lag: int = Field(default=1, ge=1, le=100, description="Frames between the two images.")
    causal: bool = Field(
        default=False,
        description="Give frame t the field from t - lag to t, instead of from t to t + lag.",
    )


class LaggedFlow(Stage):
    def __init__(self, params: LagParams) -> None:
        super().__init__(params)
        self.window = Window(back=params.lag) if params.causal else Window(ahead=params.lag)
