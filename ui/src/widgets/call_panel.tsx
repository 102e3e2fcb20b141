// The panel for the selected call: what it did, with whom, and from which line.
import { timeArgument, type Detail } from "../shell/api";
import { describeCall, findCall, instanceOf, partnersOf, threadName, type Partner } from "../shell/calls";
import { Loaded, Notice, useData, type Data } from "../shell/data";
import { formatCount } from "../shell/format";
import { showInstance } from "../shell/go_to";
import { useKeys } from "../shell/keys";
import { select } from "../shell/navigation";
import type { Selection } from "../shell/selection";
import { around, selectedSpan, timeSelection } from "../shell/span";
import type { ViewProps } from "../shell/view";
import { baseName } from "../views/common/links";
import { Facts, type Fact } from "./tooltip";

const mostPartners = 16;
const factsInColumn = 4;

/** The selected call with all its partners, whatever else is selected. */
export function useChosenCall({ call }: Selection): Data<Detail> {
  const query = call && {
    rank: call.rank,
    thread: call.thread,
    site: call.site,
    start: timeArgument(call.start_s),
  };
  return useData("call", query ?? null);
}

function PartnerLink({
  trace,
  selection,
  detail,
  partner,
}: ViewProps & { detail: Detail; partner: Partner }) {
  if (partner.call < 0) return null;
  const other = instanceOf(detail, partner.call);
  const reveal = () => {
    const { from, to } = selectedSpan(selection, trace);
    const margin_s = (to - from) / 20;
    const span = {
      from: other.end_s < from ? other.start_s - margin_s : from,
      to: other.start_s > to ? other.end_s + margin_s : to,
    };
    showInstance(trace, other, { span, view: selection.view });
  };
  return (
    <p>
      <span class="muted">{partner.relation}</span>{" "}
      <button class="link" title={trace.sites[other.site].function} onClick={reveal}>
        rank {other.rank}
        {other.thread > 0 && `, ${threadName(trace, other.rank, other.thread)}`}:{" "}
        {trace.sites[other.site].function.replace(/(\w)\(.*\)$/, "$1")}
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
  const showSource = () =>
    select({ view: "source", params: { file: `${site.file}`, line: `${site.line}`, last: "" } });
  useKeys({
    f: () => select(timeSelection(around(detail.calls.start_s[call], detail.calls.end_s[call]), props.trace)),
  });
  return (
    <>
      <div class="names">
        <h2 title={title}>{title}</h2>
        <p>
          {site.file < 0 ? (
            baseName(site.site ?? "")
          ) : (
            <button class="link" title="Show the source" onClick={showSource}>
              {baseName(site.site ?? "")}
            </button>
          )}
        </p>
        {site.caller && (
          <p class="muted" title={site.caller}>
            in {site.caller}
          </p>
        )}
      </div>
      <Facts facts={all.slice(0, factsInColumn)} />
      <Facts facts={all.slice(factsInColumn)} />
      <div class="partners">
        {partners.slice(0, mostPartners).map((partner) => (
          <PartnerLink {...props} detail={detail} partner={partner} />
        ))}
        {partners.length > mostPartners && <p>and {formatCount(partners.length - mostPartners)} more</p>}
      </div>
    </>
  );
}

export function CallPanel({ chosen, extra, ...props }: ViewProps & { chosen: Data<Detail>; extra?: Fact[] }) {
  const close = () => select({ call: undefined });
  useKeys({ escape: close });
  if (!props.selection.call) return null;
  return (
    <section class="call-panel" aria-label="Selected call">
      <Loaded data={chosen.loading ? { loading: true } : chosen}>
        {(detail) => {
          const call = findCall(detail, props.selection.call);
          if (call === undefined) return <Notice>This trace has no such call.</Notice>;
          return <CallFacts {...props} detail={detail} call={call} extra={extra} />;
        }}
      </Loaded>
      <button class="controls" aria-label="Close" onClick={close}>
        ×
      </button>
    </section>
  );
}
