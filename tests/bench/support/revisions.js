// The last revision of MCP in each era.
export const HANDSHAKE = '2025-11-25';
export const STATELESS = '2026-07-28';
export const REVISIONS = [HANDSHAKE, STATELESS];
