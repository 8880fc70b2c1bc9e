/** Listing shows a file's text, with line numbers that a copy leaves behind. */
export function Listing({ label, text }: { label: string; text: string }) {
  return (
    <pre className="listing" tabIndex={0} role="group" aria-label={label}>
      {text.trimEnd().split("\n").map((line, index) => <span key={index}>{line}{"\n"}</span>)}
    </pre>
  );
}
