import { WifiOff } from "lucide-react";
import { Badge } from "./Badge";

/** Offline warns that a live view has stopped moving. */
export function Offline() {
  return <span role="status"><Badge tone="warn"><WifiOff />Reconnecting: this may be out of date</Badge></span>;
}
