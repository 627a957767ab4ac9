"""The MCP server that agents and outside clients call."""
