"""The same calls with no framework: build a prompt, post it, validate the verdict."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any, Literal

import workload
from pydantic import BaseModel

Messages = list[dict[str, str]]
Complete = Callable[[Messages], Awaitable[str]]


class Verdict(BaseModel, extra="forbid"):
    reason: str
    label: Literal["pass", "fail"]


RESPONSE_FORMAT: dict[str, Any] = {
    "type": "json_schema",
    "json_schema": {"name": "verdict", "strict": True, "schema": Verdict.model_json_schema()},
}
REQUEST = {"model": workload.MODEL, "response_format": RESPONSE_FORMAT}
HEADERS = {"Authorization": f"Bearer {workload.API_KEY}"}


async def raw_aiohttp(base_url: str, stack: AsyncExitStack) -> Complete:
    import aiohttp

    session = await stack.enter_async_context(aiohttp.ClientSession(headers=HEADERS))

    async def complete(messages: Messages) -> str:
        body = REQUEST | {"messages": messages}
        async with session.post(f"{base_url}/chat/completions", json=body) as response:
            return (await response.json())["choices"][0]["message"]["content"]

    return complete


async def grade_all(base_url: str, transcripts: int) -> list[workload.Grade]:
    grades: list[workload.Grade] = []
    slots = asyncio.Semaphore(workload.CONCURRENCY)

    async def judge(text: str, rubric: str) -> None:
        messages = [
            {"role": "system", "content": "Grade the agent transcript by the rubric after it."},
            {"role": "user", "content": f"<transcript>\n{text}\n</transcript>\n{rubric}"},
        ]
        async with slots:
            try:
                grades.append(Verdict.model_validate_json(await complete(messages)).label)
            except Exception as error:
                print(repr(error))
                grades.append("error")

    async def grade(text: str) -> None:
        await asyncio.gather(*(judge(text, rubric) for rubric in workload.RUBRICS.values()))

    async with AsyncExitStack() as stack:
        complete = await raw_aiohttp(base_url, stack)
        await asyncio.gather(*(grade(workload.transcript(i)) for i in range(transcripts)))
    return grades


def main() -> None:
    args = workload.argument_parser(__doc__).parse_args()
    grades = asyncio.run(grade_all(args.base_url, args.transcripts))
    workload.write_grades(grades, args.transcripts)


if __name__ == "__main__":
    main()
