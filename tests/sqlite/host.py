"""What the tests share: the extension in this process, and stock SQLite in another."""

import json
import pickle
import sqlite3
import subprocess
import sys
from contextlib import suppress
from urllib.parse import quote, urlencode

EAGER = {"waitref_prefetch": "always"}


def connect(path, **parameters):
    uri = f"file:{quote(str(path))}?{urlencode({'vfs': 'waitref', **parameters})}"
    return sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30, check_same_thread=False)


def stats(connection, schema="main"):
    return json.loads(connection.execute(f"PRAGMA {schema}.waitref_stats").fetchone()[0])


def outcome(connection, sql):
    """Rows, or the error."""
    try:
        return connection.execute(sql).fetchall()
    except sqlite3.Error as error:
        return error.sqlite_errorname


def expect(step, sql, found, wanted):
    if found != wanted or isinstance(found, str):
        sys.exit(
            f"mismatch at step {step}: {sql[:200]}\n  {found!s:.200}\n  stock: {wanted!s:.200}"
        )


def must(step, statements, result):
    if isinstance(result, str):
        sys.exit(f"mismatch at step {step}: {statements[-1][:200]} gave {result}")


class Stock:
    """A connection in a process that has never loaded the extension."""

    def __init__(self, path):
        command = [sys.executable, "-S", __file__, str(path)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, *statements):
        pickle.dump(statements, self.process.stdin)
        self.process.stdin.flush()

    def receive(self):
        return pickle.load(self.process.stdout)

    def __call__(self, *statements):
        """The last statement's outcome, or the first error."""
        self.send(*statements)
        return self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


def run_all(connection, statements):
    for sql in statements:
        if isinstance(result := outcome(connection, sql), str):
            break
    return result


def serve(path):
    connection = sqlite3.connect(path, isolation_level=None, timeout=30)
    with suppress(EOFError):
        while True:
            pickle.dump(run_all(connection, pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
