"""long-mini: an agent that keeps its place in a long instruction.

It reads the text once, in phrases of three tokens, and guesses how many moves each phrase stands for. Words
that only describe stand for none. Its place is a probability for each phrase. Every step carries that about
one move further, and then weighs it by what is in sight and by the move that was taken.
"""

import msgspec
import torch
from torch import Tensor, nn

from vlnviz.agents.attention import AttentionLayer
from vlnviz.agents.interface import Decision, Observation, State
from vlnviz.agents.layers.recurrent import blend, dot, run_lstm
from vlnviz.agents.layers.sight import action_rows, pick
from vlnviz.agents.layers.tokens import UNKNOWN
from vlnviz.agents.minis.aids import Surroundings, Survey, matching
from vlnviz.agents.network import Network
from vlnviz.world.views import RING

PHRASE = 3  # tokens
_WINDOW = 3 * PHRASE  # a phrase is read with the one before it and the one after
_MARKS = 6
_SIDES = 4  # ahead, right, behind and left
_NEVER = -1e4  # in place of −∞, which has no gradient


class LongConfig(msgspec.Struct, frozen=True):
    features: int = 128
    angles: int = 16
    words: int = 48
    context: int = 128
    key: int = 64
    hidden: int = 128
    max_tokens: int = 600
    dropout: float = 0.0
    misreading: float = 0.0  # the share of words that training replaces by random or unknown ones


def _windows(rows: Tensor) -> Tensor:
    """From [episode, token, feature] to [episode, phrase, token of its window, feature]."""
    return nn.functional.pad(rows, (0, 0, PHRASE, PHRASE)).unfold(1, _WINDOW, PHRASE).mT


class Reader(nn.Module):
    """What each phrase says, what it looks for in a view, and how far along the route it is."""

    def __init__(self, config: LongConfig) -> None:
        super().__init__()
        self.words = nn.Linear(config.features, config.words)
        self.phrases = nn.Linear(_WINDOW * config.words, config.context)
        self.lstm = nn.LSTM(config.context, config.context // 2, batch_first=True, bidirectional=True)
        self.norm, self.dropout = nn.LayerNorm(config.context), nn.Dropout(config.dropout)
        self.moves, self.marks = nn.Linear(config.context, 1), nn.Linear(_MARKS, config.context)
        self.keys, self.sides = nn.Linear(config.context, config.key), nn.Linear(config.context, _SIDES)
        self.salience, self.stress = nn.Linear(config.words, 1), nn.Linear(config.context, 2 * _WINDOW)
        self.match = matching(config.features, config.features)
        nn.init.zeros_(self.moves.weight)
        nn.init.constant_(self.moves.bias, -1.2)  # a move for every four phrases

    def forward(self, vectors: Tensor, real: Tensor) -> State:
        """Of a whole number of phrases, with zeros for the padding's `vectors`."""
        words, phrases = self.words(vectors).tanh() * real[..., None], real[:, ::PHRASE]
        local = self.dropout(self.phrases(_windows(words).flatten(2)).relu())
        context = self.dropout(self.norm(local + 2 * run_lstm(self.lstm, local, phrases)[0]))

        moves = nn.functional.softplus(self.moves(context)[..., 0]) * phrases
        done, length = moves.cumsum(1) - moves / 2, moves.sum(1, keepdim=True)
        left = length - done
        marks = (done / length, (-done).exp(), (-left).exp(), (-left / 3).exp(), (left + 1).log(), moves)
        context = context + self.marks(torch.stack(marks, dim=2))

        salience = _windows(self.salience(words).sigmoid()).mT
        stress = self.stress(context).sigmoid().unflatten(2, (2, _WINDOW)) * salience / 2
        sought, described = self.match(stress @ _windows(vectors)).unbind(2)
        return {
            "phrases": phrases,
            "context": context,
            "keys": torch.cat([self.keys(context) / 4, sought], dim=2),
            "described": described.contiguous(),
            "sides": self.sides(context),
            "done": done,
            "length": length[:, 0],
        }


class Pace(nn.Module):
    """How likely the place is to go from one phrase to another in a step."""

    def __init__(self) -> None:
        super().__init__()
        self.stride = nn.Parameter(torch.tensor(1.0))  # in moves
        self.costs = nn.Parameter(torch.tensor([0.5, 0.3, 0.0]))  # logarithms: too short, too far, backwards

    def at_start(self, done: Tensor) -> Tensor:
        return (-self.costs[1].exp() * done).exp()

    def forward(self, done: Tensor) -> Tensor:
        """[episode, from, to]"""
        short, far, backwards = self.costs.exp()
        excess = done[:, None] - done[:, :, None] - self.stride
        is_backwards = done.new_ones(excess.shape[1:]).tril(-1)
        cost = short * (-excess).relu() + far * excess.relu() + backwards * is_backwards
        return (-cost.clamp(max=30)).exp()


class LongMini(Network):
    architecture = "long-mini"
    config: LongConfig
    word_attention_names = view_attention_names = (AttentionLayer("place in the text", one_head=True),)

    def build(self, config: LongConfig) -> None:
        row, key = config.features + config.angles, config.key
        self.embedding = nn.Embedding(len(self.vocabulary), config.features).requires_grad_(False)
        self.reader, self.pace = Reader(config), Pace()
        self.usual_view = nn.Parameter(torch.zeros(config.features))
        self.candidates = Surroundings(config.features)
        self.survey = Survey(row, config.hidden, key, config.hidden)
        self.recall, self.expect = nn.Linear(row, key), nn.Linear(config.hidden, key)
        self.lstm = nn.LSTMCell(config.context + 2 * key, config.hidden)
        self.queries = nn.Linear(config.hidden, key)
        self.wish = nn.Linear(config.context, 2 * config.hidden)
        self.progress, self.dropout = nn.Linear(config.hidden, 1), nn.Dropout(config.dropout)

    def _misread(self, ids: Tensor) -> Tensor:
        """Real guides use many words that the made-up ones do not."""
        draws = torch.rand(ids.shape, device=ids.device) / self.config.misreading
        ids = torch.randint_like(ids, len(self.vocabulary)).where(draws < 1, ids)
        return ids.masked_fill(draws < 0.5, self.vocabulary.index(UNKNOWN))

    def read(self, ids: Tensor, real: Tensor) -> State:
        if self.training:
            ids = self._misread(ids)
        ids, whole = (nn.functional.pad(it, (0, -real.shape[1] % PHRASE)) for it in (ids, real))
        state = self.reader(self.embedding(ids) * whole[..., None], whole)
        memory = state["done"].new_zeros(len(ids), self.config.hidden)
        return state | {
            "real": real,
            "onward": self.pace(state["done"]),
            "place": self.pace.at_start(state["done"]),
            "hidden": memory,
            "cell": memory,
            "last_move": memory.new_zeros(len(ids), self.recall.in_features),
        }

    def _locate(self, state: State, observation: Observation) -> tuple[Tensor, Tensor]:
        """The place's logarithm in the light of the panorama, and how each column fits each phrase."""
        columns = observation.views.unflatten(1, (3, RING)).mean(1) - self.usual_view
        turned = torch.arange(RING, device=self.device) - observation.facing[:, None]
        side = nn.functional.one_hot((turned + 1) % RING // (RING // _SIDES), _SIDES).to(columns)
        fits = columns @ state["described"].mT + side @ state["sides"].log_softmax(2).mT
        expected = nn.functional.pad(self.expect(state["hidden"]), (0, self.config.features))
        scores = (state["place"] + 1e-8).log() + fits.logsumexp(1) + dot(state["keys"], expected)
        return scores.masked_fill(~state["phrases"], _NEVER).log_softmax(1), fits

    def decide(self, state: State, observation: Observation) -> Decision:
        place, fits = self._locate(state, observation)
        images = self.candidates(observation)
        rows = action_rows(images, observation, self.config.angles)
        options = self.survey.options(rows)
        overview = self.survey.overview(options, observation.moves.allowed)
        known = [blend(state["context"], place.exp()), overview, self.recall(state["last_move"]).tanh()]
        hidden, cell = self.lstm(torch.cat(known, dim=1), (state["hidden"], state["cell"]))

        # Each action finds the phrases near the place that speak for it: [episode, action, phrase].
        queries = torch.cat([self.queries(options.relu()), images - self.usual_view], dim=2)
        support = place[:, None] + queries @ state["keys"].mT
        places = support.softmax(2)
        gain, shift = self.wish(places @ state["context"]).chunk(2, dim=2)
        verdicts = self.survey.scores(options * (1 + gain) + shift, self.dropout(hidden))
        logits = support.logsumexp(2) + verdicts

        state = state | {"hidden": hidden, "cell": cell, "rows": rows, "places": places}
        if self.training:
            return Decision(logits, state, progress=self.progress(hidden)[:, 0])
        on_phrases = blend(places, logits.masked_fill(~observation.moves.allowed, -torch.inf).softmax(1))
        on_views = dot(fits.softmax(1), on_phrases).tile(3) / 3
        on_words = _onto_tokens(on_phrases, state["real"])
        return Decision(
            logits, state, on_words[:, None, None], on_views[:, None, None], self.progress(hidden)[:, 0]
        )

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        kept = {name: tensor for name, tensor in state.items() if name not in ("rows", "places")}
        place = blend(state["onward"], pick(state["places"], action))
        return kept | {"place": place, "last_move": pick(state["rows"], action)}


def _onto_tokens(on_phrases: Tensor, real: Tensor) -> Tensor:
    """A phrase's tokens share its attention evenly."""
    tokens = nn.functional.pad(real, (0, -real.shape[1] % PHRASE)).unflatten(1, (-1, PHRASE))
    shares = on_phrases[..., None] * tokens / tokens.sum(2, keepdim=True).clamp(min=1)
    return shares.flatten(1)[:, : real.shape[1]]
