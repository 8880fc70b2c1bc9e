import { useSession } from "../api/session";

/** Rooted shortens the paths in a text to start from the server's first root, as those in a script do. */
export function Rooted({ text = "" }: { text?: string }) {
  const [root = ""] = useSession().roots;
  const escaped = root.replace(/\W/g, "\\$&");
  const short = text.replace(new RegExp(`(?<=^|[\\s"(])${escaped}[/\\\\]`, "g"), "");
  return <span title={short === text ? undefined : text}>{short}</span>;
}
