"""Learn which variables act on which. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgewise.version import __version__

if TYPE_CHECKING:
    from edgewise.api.causal import learn_causal as learn_causal
    from edgewise.api.chain_graph import ChainGraph as ChainGraph
    from edgewise.api.comparison import compare as compare
    from edgewise.api.effect import Effect as Effect
    from edgewise.api.inspection import inspect as inspect
    from edgewise.api.layers import learn_layers as learn_layers
    from edgewise.api.loading import load as load
    from edgewise.api.network import Network as Network
    from edgewise.api.selection import markov_blanket as markov_blanket
    from edgewise.api.selection import parents_and_children as parents_and_children
    from edgewise.api.selection import relevances as relevances
    from edgewise.api.selector import MarkovBlanketSelector as MarkovBlanketSelector
    from edgewise.causal.knowledge import Knowledge as Knowledge
    from edgewise.causal.members.protocol import Call as Call
    from edgewise.causal.members.protocol import Member as Member
    from edgewise.causal.members.protocol import Neighbourhood as Neighbourhood
    from edgewise.layers.estimators import ConditionalGGM as ConditionalGGM
    from edgewise.layers.estimators import GraphicalLasso as GraphicalLasso
    from edgewise.layers.regression import SparseRegression as SparseRegression
    from edgewise.messages import ConvergenceWarning as ConvergenceWarning
    from edgewise.messages import InputError as InputError

_HOMES = {
    "Call": "causal.members.protocol",
    "ChainGraph": "api.chain_graph",
    "ConditionalGGM": "layers.estimators",
    "ConvergenceWarning": "messages",
    "Effect": "api.effect",
    "GraphicalLasso": "layers.estimators",
    "InputError": "messages",
    "Knowledge": "causal.knowledge",
    "MarkovBlanketSelector": "api.selector",
    "Member": "causal.members.protocol",
    "Neighbourhood": "causal.members.protocol",
    "Network": "api.network",
    "SparseRegression": "layers.regression",
    "compare": "api.comparison",
    "inspect": "api.inspection",
    "learn_causal": "api.causal",
    "learn_layers": "api.layers",
    "load": "api.loading",
    "markov_blanket": "api.selection",
    "parents_and_children": "api.selection",
    "relevances": "api.selection",
}

__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgewise' has no attribute {name!r}")
    return getattr(import_module(f"edgewise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
