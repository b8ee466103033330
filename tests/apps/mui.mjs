// A form of MUI's controls. `state` is what React holds, for the tests to check.

import {
  Alert,
  Autocomplete,
  Button,
  Checkbox,
  Dialog,
  DialogActions,
  DialogContent,
  DialogTitle,
  FormControlLabel,
  MenuItem,
  Switch,
  TextField,
} from '@mui/material';
import { DataGrid } from '@mui/x-data-grid';
import { DatePicker, LocalizationProvider } from '@mui/x-date-pickers';
import { AdapterDayjs } from '@mui/x-date-pickers/AdapterDayjs';
import dayjs from 'dayjs';
import { createElement as h, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useDropzone } from 'react-dropzone';

const FRUIT = ['Apple', 'Apricot', 'Banana', 'Cherry', 'Pineapple'];
const CITIES = Array.from({ length: 500 }, (_, n) => `City ${n}`);
const PARTS = Array.from({ length: 100 }, (_, id) => ({ id, name: `Part ${id}`, stock: (id * 37) % 100 }));
const COLUMNS = [
  { field: 'name', headerName: 'Name', width: 200, editable: true },
  { field: 'stock', headerName: 'Stock', type: 'number' },
];

function Zone({ label, noClick, onFiles }) {
  const onDrop = async (files) =>
    onFiles(await Promise.all(files.map(async (file) => `${file.name}: ${await file.text()}`)));
  const { getRootProps, getInputProps } = useDropzone({ onDrop, noClick, noKeyboard: noClick });
  return h(
    'div',
    getRootProps({ style: { border: '1px dashed', padding: 8 } }),
    !noClick && h('input', getInputProps()),
    label,
  );
}

function App() {
  const [state, setState] = useState({ fruit: '', basket: [], city: null, news: true, isAsking: false, rows: [] });
  const set = (change) => setState((before) => ({ ...before, ...change }));
  window.state = state;
  const choices = FRUIT.map((fruit) => h(MenuItem, { key: fruit, value: fruit }, fruit));
  const field = (label) => (properties) => h(TextField, { ...properties, label });
  const bound = (key) => ({ value: state[key], onChange: (event) => set({ [key]: event.target.value }) });
  const search = (_, text) =>
    setTimeout(() => set({ found: text ? CITIES.filter((city) => city.includes(text)).slice(0, 5) : [] }), 200);
  const sx = { width: 220 };
  return h(
    LocalizationProvider,
    { dateAdapter: AdapterDayjs },
    h(
      'form',
      {
        style: { display: 'flex', flexWrap: 'wrap', gap: 12 },
        onSubmit: (event) => (event.preventDefault(), set({ isAsking: true })),
      },
      h(TextField, { label: 'Customer', required: true, onChange: (event) => set({ customer: event.target.value }) }),
      h(TextField, { select: true, label: 'Fruit', sx, ...bound('fruit') }, choices),
      h(
        TextField,
        { select: true, label: 'Basket', sx, slotProps: { select: { multiple: true } }, ...bound('basket') },
        choices,
      ),
      h(Autocomplete, { options: CITIES, sx, renderInput: field('City'), onChange: (_, city) => set({ city }) }),
      h(Autocomplete, {
        options: state.found ?? [],
        sx,
        renderInput: field('Depot'),
        onInputChange: search,
        onChange: (_, depot) => set({ depot }),
      }),
      h(Autocomplete, {
        multiple: true,
        options: FRUIT,
        sx,
        renderInput: field('Tags'),
        onChange: (_, tags) => set({ tags }),
      }),
      h(DatePicker, {
        label: 'Delivery',
        referenceDate: dayjs('2027-03-01'),
        onChange: (day) => set({ delivery: day?.format('YYYY-MM-DD') }),
      }),
      h(FormControlLabel, {
        label: 'Newsletter',
        control: h(Checkbox, { checked: state.news, onChange: (_, news) => set({ news }) }),
      }),
      h(FormControlLabel, { label: 'Express', control: h(Switch, { onChange: (_, express) => set({ express }) }) }),
      h(Zone, { label: 'Drop or pick a receipt', onFiles: (receipts) => set({ receipts }) }),
      h(Zone, { label: 'Drop a photo', noClick: true, onFiles: (photos) => set({ photos }) }),
      h(Button, { type: 'submit' }, 'Order'),
    ),
    state.isOrdered && h(Alert, null, 'Ordered'),
    h(
      'div',
      { style: { height: 380 } },
      h(DataGrid, {
        rows: PARTS,
        columns: COLUMNS,
        checkboxSelection: true,
        disableRowSelectionOnClick: true,
        onRowSelectionModelChange: ({ ids }) => set({ rows: [...ids] }),
        onSortModelChange: (sort) => set({ sort }),
        processRowUpdate: (edited) => (set({ edited }), edited),
      }),
    ),
    h(
      Dialog,
      { open: state.isAsking },
      h(DialogTitle, null, 'Place this order?'),
      h(
        DialogContent,
        null,
        h(TextField, { label: 'Note', multiline: true, onChange: (event) => set({ note: event.target.value }) }),
      ),
      h(DialogActions, null, h(Button, { onClick: () => set({ isAsking: false, isOrdered: true }) }, 'Confirm')),
    ),
  );
}

// Like an application that asks its server first.
setTimeout(() => createRoot(document.body.appendChild(document.createElement('div'))).render(h(App)), 500);
