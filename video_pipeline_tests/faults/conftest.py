import pytest

from video_pipeline_tests.faults.launcher import Command


@pytest.fixture
def launch():
    """Starts commands, and leaves none running."""
    commands = []

    def start(shop, *arguments, trap=None):
        shop.save()
        commands.append(Command(shop, *arguments, trap=trap))
        return commands[-1]

    yield start
    for command in commands:
        command.kill()


@pytest.fixture
def cli(launch):
    """Runs a command to its end, and returns what it printed."""

    def run(shop, *arguments, expect=0):
        command = launch(shop, *arguments)
        assert command.wait() == expect, command.output
        return command.output

    return run
