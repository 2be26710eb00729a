"""Regions that follow the detector."""

from vadframe import Chunk, Regions, Stage


class Boxes(Stage):
    needs = ("objects",)

    def divide(self, chunk: Chunk) -> Regions:
        return Regions(chunk, chunk.objects.frame, chunk.objects.boxes)
