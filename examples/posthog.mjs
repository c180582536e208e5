// An analytics adapter for PostHog. It needs the package posthog-node.
//   POSTHOG_KEY=phc_... POSTHOG_HOST=https://... coscribe mcp --analytics examples/posthog.mjs
import { PostHog } from "posthog-node";

const posthog = new PostHog(process.env.POSTHOG_KEY, { host: process.env.POSTHOG_HOST, disableGeoip: true });

export default {
  // Events name no person, so all share one id and build no profile.
  capture: ({ event, properties }) =>
    posthog.capture({ distinctId: "coscribe", event, properties: { ...properties, $process_person_profile: false } }),
  flush: () => posthog.shutdown(),
};
