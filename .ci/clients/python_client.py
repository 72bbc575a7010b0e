"""The official Python client: python_client.py CALCULATOR_URL CONFORMANCE_URL."""

import json
import sys
from typing import Any

import anyio
from mcp import Client
from mcp.types import ElicitResult


async def use_calculator(url: str) -> None:
    async with Client(url) as client:
        assert client.protocol_version == "2026-07-28"
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["add", "divide"] and tools[1].output_schema

        result = await client.call_tool("divide", {"dividend": 7, "divisor": 2})
        assert result.structured_content == {"quotient": 3, "remainder": 1}
        failure = await client.call_tool("divide", {"dividend": 7, "divisor": 0})
        assert failure.is_error and failure.structured_content["error"] == {
            "code": "invalid_input",
            "message": "cannot divide by zero",
            "retryable": False,
            "issues": [{"path": "/divisor", "message": "is 0"}],
        }

        resource = await client.read_resource("calc://multiples/3")
        assert json.loads(resource.contents[0].text)[-1] == 30
        prompt = await client.get_prompt("quiz", {"topic": "sums", "questions": "2"})
        assert prompt.messages[0].content.text == "Ask me 2 questions on sums, one at a time."


async def answer(_context: Any, params: Any) -> ElicitResult:
    asks_for_name = "name" in params.requested_schema["properties"]
    return ElicitResult(action="accept", content={"name": "Tester"} if asks_for_name else {"color": "teal"})


async def converse(url: str) -> None:
    async with Client(url, elicitation_callback=answer) as client:
        result = await client.call_tool("test_input_required_result_multi_round")
        assert result.content[0].text == "Tester likes teal."

        seen: list[float] = []

        async def note(progress: float, _total: float | None, _message: str | None) -> None:
            seen.append(progress)

        await client.call_tool("test_tool_with_progress", progress_callback=note)
        assert seen == [0, 50, 100]

        async with client.listen(tools_list_changed=True) as changes:
            await client.call_tool("test_trigger_tool_change")
            assert type(await anext(aiter(changes))).__name__ == "ToolsListChanged"


async def main(calculator: str, conformance: str) -> None:
    with anyio.fail_after(60):
        await use_calculator(calculator)
        await converse(conformance)
    print("done")


anyio.run(main, *sys.argv[1:])
