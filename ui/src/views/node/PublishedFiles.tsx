import type { PublishedFile } from "../../api/schema";
import { Callout } from "../../components/Callout";
import { Rooted } from "../../components/Rooted";
import { bytes, plural } from "../../text/format";

export function PublishedFiles({ files }: { files: PublishedFile[] }) {
  return (
    <Callout tone="good" title={`Published ${plural(files.length, "file")}`}>
      <ul className="files" tabIndex={0} aria-label="Published files">
        {files.map(({ url, rows, bytes: size, unchanged }) => (
          <li key={url}>
            <code className="whole"><Rooted text={url} /></code> <span className="quiet">{plural(rows, "row")}, {bytes(size)}{unchanged && ", unchanged"}</span>
          </li>
        ))}
      </ul>
    </Callout>
  );
}
