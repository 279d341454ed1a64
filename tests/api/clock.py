"""Order events in the event loop without waiting, so that a busy machine changes no result."""

import asyncio

PATIENCE_S = 120
"""How long a test waits for a thread or a process. Only a failing test waits this long."""


async def settle():
    """Let every task run until it waits for a thread, a process or a timer."""
    for _ in range(200):
        await asyncio.sleep(0)


async def let_pass(seconds):
    """Move the clock of this test's event loop forward, after every task has set its timers."""
    await settle()
    loop = asyncio.get_running_loop()
    time = loop.time
    loop.time = lambda: time() + seconds
    await settle()
