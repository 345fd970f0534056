import subprocess
import sys


def cohortwise(*arguments, **options):
    """Run the command line as a user would. No input may end in a traceback."""
    command = [sys.executable, "-P", "-m", "cohortwise", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done
