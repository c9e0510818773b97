"""The only caller of a sampler: NUTS, diagnostics, evidence, storage and the task runner."""
