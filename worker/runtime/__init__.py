"""A worker process: its tasks, queues, sweeps and retries."""
