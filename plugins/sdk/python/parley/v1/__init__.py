"""The contract's messages, generated from its protobuf files."""
