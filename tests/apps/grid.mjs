// An AG Grid that draws only a few of its rows and columns at a time. `state` is what the application holds.

import { AllCommunityModule, createGrid, ModuleRegistry } from 'ag-grid-community';

ModuleRegistry.registerModules([AllCommunityModule]);

const months = Array.from({ length: 18 }, (_, at) => `M${at + 1}`);
const rowData = Array.from({ length: 500 }, (_, at) => ({
  Code: `K${at}`,
  Shelf: at % 7 ? `Bin ${at % 13}` : '',
  ...Object.fromEntries(months.map((month, step) => [month, String(at * 31 + step)])),
}));
const columnDefs = Object.keys(rowData[0]).map((field) => ({
  field,
  headerName: field,
  pinned: field === 'Code' ? 'left' : null,
}));
Object.assign(window, { state: { rows: rowData } });

const box = document.body.appendChild(document.createElement('div'));
box.style.height = '600px';
createGrid(box, { columnDefs, rowData });
