from vadframe import Component

COMPONENTS: list[Component] = []
