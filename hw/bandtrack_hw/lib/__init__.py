"""What the blocks are built from: pipelines, buffers and table ports."""
