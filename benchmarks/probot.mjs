// The baseline for webhooks: Probot with a handler that does nothing.
import { run } from "probot";

run((app) => app.onAny(() => {}));
