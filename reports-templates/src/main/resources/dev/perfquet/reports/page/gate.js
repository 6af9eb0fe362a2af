// The charts of compare and trend.
"use strict";
Object.assign(KINDS, {
  // Each metric's change with its interval, over the band of changes that are tolerated.
  ratios({ rows }, element) {
    element.style.height = 48 + 28 * rows.length + "px";
    const ends = rows.flatMap((row) => [row.low, row.high, row.change, row.tolerance, -row.tolerance]).filter((end) => end !== null);
    const draw = (params, api) => {
      const row = rows[params.dataIndex];
      const { x: left, width } = params.coordSys;
      const x = (value) => api.coord([value, params.dataIndex])[0];
      const y = api.coord([0, params.dataIndex])[1];
      const band = { x: x(-row.tolerance), y: y - 14, width: x(row.tolerance) - x(-row.tolerance), height: 28 };
      const line = { x1: row.low === null ? left : x(row.low), x2: row.high === null ? left + width : x(row.high), y1: y, y2: y };
      return { type: "group", children: [
        { type: "rect", shape: band, style: { fill: colour("muted"), opacity: 0.15 } },
        { type: "line", shape: line, style: { stroke: toned(row.style), lineWidth: 2 } },
        { type: "circle", shape: { cx: x(row.change), cy: y, r: 5 }, style: { fill: toned(row.style) } },
      ] };
    };
    const label = { color: colour("text"), width: Math.min(320, element.clientWidth * 0.35), overflow: "truncate" };
    return {
      grid: { ...grid(4), top: 8 },
      tooltip: tooltip("item", ({ dataIndex }) => rows[dataIndex].name + "\n" + rows[dataIndex].text),
      xAxis: axis("value", { formatter: percent }),
      yAxis: axis("category", label, { data: rows.map((row) => row.name), inverse: true }),
      series: { type: "custom", renderItem: draw, encode: { x: [1, 2], y: 0 },
        data: rows.map((_, i) => [i, Math.min(...ends), Math.max(...ends)]) },
    };
  },

  // Every run of both sides, in the order of recording, with each side's median.
  runs({ unit, sides }) {
    const place = (side, i) => side + 0.2 + (0.6 * (i + 0.5)) / sides[side].values.length;
    return {
      grid: grid(4),
      tooltip: tooltip("item", (item) => `${sides[item.seriesIndex].name} run ${item.dataIndex + 1}\n${amount(unit)(item.value[1])}`),
      xAxis: axis("value", { formatter: (x) => sides[x - 0.5]?.name ?? "" }, { min: 0, max: 2, interval: 0.5, splitLine: { show: false } }),
      yAxis: axis("value", { formatter: amount(unit) }, { splitNumber: 4, axisLine: { show: false } }),
      series: sides.map((side, s) => ({
        type: "scatter", symbolSize: 8, color: colour(s ? "accent" : "muted"),
        data: side.values.map((value, i) => [place(s, i), value]),
        markLine: { silent: true, symbol: "none", lineStyle: { type: "solid" },
          data: [[{ coord: [s + 0.15, side.median] }, { coord: [s + 0.85, side.median] }]] },
      })),
    };
  },

  // One series over time: its change points, and the newest run against the range that was expected.
  history({ unit, labels, values, changes, newest }) {
    const last = values.length - 1;
    const zoom = values.length > 60;
    const series = [{
      type: "line", data: values, color: colour("accent"), zlevel: 0, showSymbol: !zoom, symbol: "circle", symbolSize: 6, lineStyle: { width: 1.5 },
      markLine: { silent: true, symbol: "none", data: changes.map((change) => ({
        xAxis: change.index, lineStyle: { color: toned(change.style) },
        label: { formatter: () => change.text, color: toned(change.style) } })) },
    }];
    if (newest) {
      series.push(
        { type: "line", data: [[last, newest.lowest], [last, newest.highest]], symbol: "none", lineStyle: { width: 12, color: colour("muted"), opacity: 0.25 } },
        { type: "scatter", data: [[last, values[last]]], symbolSize: 11, z: 5, itemStyle: { color: toned(newest.style), opacity: 1 } });
    }
    return {
      grid: grid(zoom ? 36 : 4), series,
      tooltip: tooltip("axis", ([{ dataIndex }]) => amount(unit)(values[dataIndex]) + "\n" + labels[dataIndex]),
      xAxis: axis("category", { formatter: (label) => label.split("\n")[0], margin: 14 }, { data: labels }),
      yAxis: axis("value", { formatter: amount(unit) }, { splitNumber: 4 }),
      dataZoom: zoom ? [{ type: "slider", height: 20, bottom: 8, showDetail: false, borderColor: colour("line") }] : [],
    };
  },
});
