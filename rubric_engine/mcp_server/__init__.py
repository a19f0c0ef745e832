"""The MCP server: the API as four tools, with results that fit a model's context."""

from rubric_engine.mcp_server.server import RubricServer

__all__ = ["RubricServer"]
