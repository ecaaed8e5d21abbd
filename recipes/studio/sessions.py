"""What becomes of the page's microphone: takes, or a dialogue. Each gives messages for the page."""

from typing import Any

import numpy as np

from phonetrack.errors import InputError
from recipes.live.controller import Controller, Reply
from recipes.live.learning import Learner
from recipes.live.listener import Listener, Mono
from recipes.live.word_finder import WordFinder
from recipes.studio.takes import fault_of
from recipes.studio.workspace import Workspace

Message = dict[str, Any]
NO_SIGNAL = "The microphone is silent. Is it muted, or switched off?"
SILENT_SECONDS = 2
MOST_GOALS = 3  # that are shown
LEARN_AFTER = 12  # new takes, after which the system is enrolled again


class Recording:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._mono, self._finder = workspace, Mono(), WordFinder()
        self._word, self._silent = workspace.next_word(), 0.0

    def begin(self) -> list[Message]:
        return [{"word": self._word}]

    def push(self, samples: np.ndarray, rate: int) -> list[Message]:
        messages, overlong, was_silent = list[Message](), self._finder.overlong, self._silent >= SILENT_SECONDS
        self._silent = 0 if samples.any() else self._silent + len(samples) / rate
        if self._silent >= SILENT_SECONDS and not was_silent:
            messages.append({"problem": NO_SIGNAL})
        for found in self._finder.push(self._mono(samples[:, None], rate)):
            if problem := fault_of(found.samples):
                messages.append({"problem": problem})
            elif word := self._word:
                saved = {"word": word, "name": self._workspace.takes.add(word, found.samples)}
                self._word = self._workspace.next_word(word)
                messages.append({"saved": saved, "word": self._word})
        if self._finder.overlong > overlong:
            messages.append({"problem": "That went on too long, and was cut off. Is there other sound in the room?"})
        return messages


class Talking:
    def __init__(self, workspace: Workspace) -> None:
        if not workspace.systems.current.exists():
            raise InputError("There is no system yet. First record your words, and enrol.")
        self._workspace, self._new_takes = workspace, 0
        self._load()

    def _load(self) -> None:
        self._generation = self._workspace.generation
        self._controller = Controller(self._workspace.systems.current)
        self._listener, self._learner = Listener(self._controller), Learner(self._controller.domain)

    def begin(self) -> list[Message]:
        return [self._question()]

    def push(self, samples: np.ndarray, rate: int) -> list[Message]:
        messages = []
        if self._generation != self._workspace.generation and self._listener.idle:
            self._load()
            messages.append(self._question())
        for kind, reply, heard in self._listener.push(samples[:, None], rate):
            if heard is not None:
                messages.append(self._answer(reply) | self._learnt(reply, heard) | self._question())
            else:
                messages.append({"problem": NO_SIGNAL * (kind == "dead")} | self._question())
        return messages

    def _question(self) -> Message:
        controller = self._controller
        choices = [{"word": word, "meaning": meaning} for word, meaning in controller.choices.items()]
        return {"question": controller.question.partition("? ")[0] + "?" * (not controller.asleep), "choices": choices}

    def _answer(self, reply: Reply) -> Message:
        message: Message = {"heard": reply.heard or ""}
        if belief := reply.belief:
            goals = sorted((belief.joint or {}).items(), key=lambda item: -item[1])[:MOST_GOALS]
            message["belief"] = [
                {"goal": " ".join(goal), "chance": share * (1 - belief.unaddressed)} for goal, share in goals
            ]
        if reply.gave_up or reply.cancelled:
            message["problem"] = "I have done nothing. Please begin again."
        if reply.command:
            message["done"] = {"goal": " ".join(reply.command.values()), "delivered": False}
            try:
                if publisher := self._workspace.publisher:
                    publisher.publish(reply.command, reply.message(self._controller.speaker))
                    message["done"]["delivered"] = True
            except InputError as error:
                message["problem"] = f"The command was not delivered, and will not be sent later. {error}"
        return message

    def _learnt(self, reply: Reply, samples: np.ndarray) -> Message:
        workspace = self._workspace
        if not (takes := self._learner.takes_after(reply, samples)) or not workspace.learning:
            return {}
        if self._new_takes >= LEARN_AFTER:
            self._new_takes = 0
            workspace.start_enrolling()
        usable = [(word, own) for word, own in takes if not fault_of(own)]
        self._new_takes += len(usable)
        return {"learnt": [{"word": word, "name": workspace.takes.add(word, own, learnt=True)} for word, own in usable]}
