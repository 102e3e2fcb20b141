// The panel for the selected call: what it did, with whom, and from which line.
import type { Detail } from "../shell/api";
import { timeArgument } from "../shell/api";
import { describeCall, findCall, keyOf, partnersOf, type Partner } from "../shell/calls";
import { Loaded, Notice, useData } from "../shell/data";
import { formatCount } from "../shell/format";
import { useKeys } from "../shell/keys";
import { select } from "../shell/navigation";
import { formatRanks, parseRanks, type CallKey } from "../shell/selection";
import { around, selectedSpan, timeSelection } from "../shell/span";
import type { ViewProps } from "../shell/view";
import { Facts, type Fact } from "./tooltip";

const mostPartners = 16;
const factsInColumn = 5;

function PartnerLink({
  trace,
  selection,
  detail,
  partner,
}: ViewProps & { detail: Detail; partner: Partner }) {
  const name = partner.call < 0 ? "" : `: ${trace.sites[detail.calls.site[partner.call]].function}`;
  const reveal = () => {
    const { from, to } = selectedSpan(selection, trace);
    const margin_s = (to - from) / 20;
    const wider = {
      from: Math.min(from, partner.time_s - margin_s),
      to: Math.max(to, partner.time_s + margin_s),
    };
    select({
      ranks:
        selection.ranks && formatRanks([...parseRanks(selection.ranks, trace.ranks.length), partner.rank]),
      ...(partner.call < 0
        ? { ...timeSelection(wider, trace), filter: {} }
        : { call: keyOf(detail, partner.call) }),
    });
  };
  return (
    <p>
      <span class="muted">{partner.relation}</span>{" "}
      <button class="link" onClick={reveal}>
        rank {partner.rank}
        {name}
      </button>
    </p>
  );
}

function CallFacts({
  detail,
  call,
  extra = [],
  ...props
}: ViewProps & { detail: Detail; call: number; extra?: Fact[] }) {
  const { title, facts } = describeCall(props.trace, detail, call);
  const all = [...facts, ...extra];
  const site = props.trace.sites[detail.calls.site[call]];
  const partners = partnersOf(detail, call);
  const showSource = () => select({ view: "source", params: { file: `${site.file}`, line: `${site.line}` } });
  useKeys({
    f: () => select(timeSelection(around(detail.calls.start_s[call], detail.calls.end_s[call]), props.trace)),
  });
  return (
    <>
      <div>
        <h2>{title}</h2>
        <p>
          {site.file < 0 ? (
            site.site
          ) : (
            <button class="link" title="Show the source" onClick={showSource}>
              {site.site}
            </button>
          )}
        </p>
        {site.caller && <p class="muted">in {site.caller}</p>}
      </div>
      <Facts facts={all.slice(0, factsInColumn)} />
      <Facts facts={all.slice(factsInColumn)} />
      <div>
        {partners.slice(0, mostPartners).map((partner) => (
          <PartnerLink {...props} detail={detail} partner={partner} />
        ))}
        {partners.length > mostPartners && <p>and {formatCount(partners.length - mostPartners)} more</p>}
      </div>
    </>
  );
}

/** For a call that the view does not hold, because it is zoomed out or looks elsewhere. */
function FetchedCall({ callKey, ...props }: ViewProps & { callKey: CallKey }) {
  const [from, to] = [Math.max(0, callKey.start_s - 1e-9), callKey.start_s + 1e-9].map(timeArgument);
  const data = useData("detail", { from, to });
  return (
    <Loaded data={data.loading ? { loading: true } : data}>
      {(detail) => {
        const call = detail.too_many ? undefined : findCall(detail, callKey);
        if (detail.too_many) return <Notice>Select fewer ranks, and zoom in, to see this call.</Notice>;
        if (call === undefined) return <Notice>This trace has no such call.</Notice>;
        return <CallFacts {...props} detail={detail} call={call} />;
      }}
    </Loaded>
  );
}

export function CallPanel({ detail, extra, ...props }: ViewProps & { detail?: Detail; extra?: Fact[] }) {
  const close = () => select({ call: undefined });
  useKeys({ escape: close });
  if (!props.selection.call) return null;
  const call = detail && findCall(detail, props.selection.call);
  return (
    <section class="call-panel" aria-label="Selected call">
      {detail && call !== undefined ? (
        <CallFacts {...props} detail={detail} call={call} extra={extra} />
      ) : (
        <FetchedCall {...props} callKey={props.selection.call} />
      )}
      <button class="controls" aria-label="Close" onClick={close}>
        ×
      </button>
    </section>
  );
}
