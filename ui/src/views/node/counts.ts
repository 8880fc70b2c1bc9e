import type { Counts } from "../../api/schema";
import type { Tone } from "../../components/Badge";

/** countKinds lists what can become of a row, from being read to being written. */
export const countKinds: { key: keyof Counts; label: string; tone?: Tone }[] = [
  { key: "read", label: "Read" },
  { key: "multiplied", label: "Multiplied" },
  { key: "added", label: "Added" },
  { key: "merged", label: "Merged" },
  { key: "filtered", label: "Filtered" },
  { key: "rejected", label: "Rejected", tone: "warn" },
  { key: "written", label: "Written" },
  { key: "unmatched", label: "Unmatched" },
  { key: "defaulted", label: "Defaulted" },
];
