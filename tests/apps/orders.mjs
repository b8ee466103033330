// An order desk on MUI: one page, whose every view and change waits for `orders_api.py`.

import {
  Alert,
  AppBar,
  Autocomplete,
  Button,
  Checkbox,
  Dialog,
  DialogActions,
  DialogContent,
  DialogTitle,
  FormControlLabel,
  IconButton,
  LinearProgress,
  Menu,
  MenuItem,
  Snackbar,
  Stack,
  Switch,
  Tab,
  Table,
  TableBody,
  TableCell,
  TableHead,
  TablePagination,
  TableRow,
  Tabs,
  TextField,
} from '@mui/material';
import { createElement as h, Fragment, useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const STATUSES = ['Open', 'Packed', 'Shipped', 'Cancelled'];
const PRODUCTS = ['Anvil', 'Bellows', 'Chisel', 'Drill', 'Easel'];
const PAGE_SIZE = 10;

async function api(path, method = 'GET', body = undefined) {
  const response = await fetch(`/api/${path}`, { method, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** The API's answer for a path, and a function that asks again. */
function useApi(path) {
  const [[data, version], setState] = useState([null, 0]);
  useEffect(() => {
    let isWanted = true;
    api(path).then((answer) => isWanted && setState([answer, version]));
    return () => (isWanted = false);
  }, [path, version]);
  return [data, () => setState([data, version + 1])];
}

function useDebounced(value) {
  const [late, setLate] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setLate, 300, value);
    return () => clearTimeout(timer);
  }, [value]);
  return late;
}

const options = (labels) => labels.map((label) => h(MenuItem, { key: label, value: label }, label));
const cells = (contents) => contents.map((content, at) => h(TableCell, { key: at }, content));

function Listing({ columns, rows }) {
  if (!rows) return h(LinearProgress);
  const body = rows.map((row) => h(TableRow, { key: row[0] }, cells(row)));
  return h(Table, { size: 'small' }, h(TableHead, null, h(TableRow, null, cells(columns))), h(TableBody, null, body));
}

/** A form in a dialog, which stays open with the server's words if `save` fails. */
function Editor({ title, verb = 'Save', initial, fields, save, close }) {
  const [[values, error], setState] = useState([initial, '']);
  const set = (name, value) => setState(([known]) => [{ ...known, [name]: value }, '']);
  const bind = (name, label) => ({ label, value: values[name], onChange: ({ target }) => set(name, target.value) });
  const submit = () => save(values).then(close, ({ message }) => setState([values, message]));
  const problem = error && h(Alert, { severity: 'error' }, error);
  return h(
    Dialog,
    { open: true, onClose: close, fullWidth: true },
    h(DialogTitle, null, title),
    h(DialogContent, null, h(Stack, { spacing: 2, sx: { mt: 1 } }, problem, ...fields({ values, set, bind }))),
    h(DialogActions, null, h(Button, { onClick: close }, 'Back'), h(Button, { onClick: submit }, verb)),
  );
}

function CustomerField({ value, onChange }) {
  const [text, setText] = useState('');
  const [found] = useApi(`customers?q=${encodeURIComponent(useDebounced(text))}`);
  return h(Autocomplete, {
    value: value || null,
    options: found?.slice(0, 6).map(({ name }) => name) ?? [],
    filterOptions: (all) => all,
    onChange: (_, name) => onChange(name),
    onInputChange: (_, typed) => setText(typed),
    renderInput: (props) => h(TextField, { ...props, label: 'Customer' }),
  });
}

function orderFields({ values, set, bind }) {
  const express = h(Checkbox, { checked: values.express, onChange: (_, checked) => set('express', checked) });
  return [
    h(CustomerField, { value: values.customer, onChange: (name) => set('customer', name) }),
    h(TextField, { select: true, ...bind('product', 'Product') }, options(PRODUCTS)),
    h(TextField, { type: 'number', ...bind('quantity', 'Quantity') }),
    h(TextField, { select: true, ...bind('status', 'Status') }, options(STATUSES)),
    h(FormControlLabel, { label: 'Express delivery', control: express }),
    h(TextField, bind('note', 'Note')),
  ];
}

function Orders({ tell }) {
  const [[text, status, page], setQuery] = useState(['', 'All', 0]);
  const [list, reload] = useApi(`orders?${new URLSearchParams({ q: useDebounced(text), status, page })}`);
  const [[menu, dialog], setOpen] = useState([null, null]);
  const close = () => setOpen([null, null]);
  const saving = (path, method, words) => (order) =>
    api(path, method, order).then(({ id }) => (tell(`Order ${id} ${words}`), reload()));
  const edit = (title, initial, save, verb, fields = orderFields) =>
    setOpen([null, h(Editor, { title, verb, initial, fields, save, close })]);
  const blank = { customer: '', product: '', quantity: 1, status: 'Open', express: false, note: '' };
  const rows = list?.rows.map((order) => {
    const onClick = ({ currentTarget }) => setOpen([{ anchor: currentTarget, order }, null]);
    const actions = h(IconButton, { size: 'small', 'aria-label': 'Actions', onClick }, '⋮');
    return [order.id, order.customer, order.product, order.quantity, order.status, order.note, actions];
  });
  const { anchor, order } = menu ?? {};
  const change = () => edit(`Order ${order.id}`, order, saving(`orders/${order.id}`, 'PUT', 'saved'));
  const remove = () =>
    edit(`Delete order ${order.id}?`, {}, saving(`orders/${order.id}`, 'DELETE', 'deleted'), 'Delete', () => []);
  return h(
    Fragment,
    null,
    h(
      Stack,
      { direction: 'row', spacing: 2, sx: { my: 2 } },
      h(TextField, { label: 'Search', value: text, onChange: ({ target }) => setQuery([target.value, status, 0]) }),
      h(
        TextField,
        { select: true, label: 'Show', value: status, onChange: ({ target }) => setQuery([text, target.value, 0]) },
        options(['All', ...STATUSES]),
      ),
      h(Button, { onClick: () => edit('New order', blank, saving('orders', 'POST', 'created')) }, 'New order'),
    ),
    h(Listing, { columns: ['Order', 'Customer', 'Product', 'Quantity', 'Status', 'Note', ''], rows }),
    h(TablePagination, {
      component: 'div',
      count: list?.count ?? 0,
      page: list ? page : 0,
      rowsPerPage: PAGE_SIZE,
      rowsPerPageOptions: [],
      onPageChange: (_, next) => setQuery([text, status, next]),
    }),
    h(
      Menu,
      { open: Boolean(menu), anchorEl: anchor, onClose: close },
      h(MenuItem, { onClick: change }, 'Edit'),
      h(MenuItem, { onClick: remove }, 'Delete'),
    ),
    dialog,
  );
}

function Customers({ tell }) {
  const [customers, reload] = useApi('customers');
  const [dialog, setDialog] = useState(null);
  const fields = ({ bind }) => ['Name', 'Email', 'City'].map((label) => h(TextField, bind(label.toLowerCase(), label)));
  const edit = (title, initial, path, method) => {
    const save = (customer) => api(path, method, customer).then(({ name }) => (tell(`${name} saved`), reload()));
    setDialog(h(Editor, { title, initial, fields, save, close: () => setDialog(null) }));
  };
  const rows = customers?.map((each) => {
    const onClick = () => edit(each.name, each, `customers/${each.id}`, 'PUT');
    return [each.name, each.email, each.city, h(Button, { size: 'small', onClick }, 'Edit')];
  });
  const add = () => edit('New customer', { name: '', email: '', city: '' }, 'customers', 'POST');
  const listing = h(Listing, { columns: ['Name', 'Email', 'City', ''], rows });
  return h(Fragment, null, h(Button, { onClick: add }, 'New customer'), listing, dialog);
}

function Settings({ tell }) {
  const [saved] = useApi('settings');
  const [edits, setEdits] = useState({});
  if (!saved) return h(LinearProgress);
  const values = { ...saved, ...edits };
  const bind = (name, label) => ({
    label,
    value: values[name],
    onChange: ({ target }) => setEdits({ ...edits, [name]: target.value }),
  });
  const toggle = (name, label) => {
    const onChange = (_, checked) => setEdits({ ...edits, [name]: checked });
    return h(FormControlLabel, { label, control: h(Switch, { checked: values[name], onChange }) });
  };
  const save = () =>
    api('settings', 'PUT', values).then(
      () => tell('Settings saved'),
      ({ message }) => tell(message),
    );
  return h(
    Stack,
    { spacing: 2, sx: { mt: 2, width: 400 } },
    h(TextField, { select: true, ...bind('currency', 'Currency') }, options(['EUR', 'NOK', 'USD'])),
    h(TextField, bind('reorderLevel', 'Reorder level')),
    toggle('weeklyReport', 'Weekly report'),
    toggle('backorders', 'Allow backorders'),
    h(Button, { onClick: save }, 'Save settings'),
  );
}

const VIEWS = { Orders, Customers, Settings };

function Desk() {
  const [view, setView] = useState('Orders');
  const [message, tell] = useState('');
  const show = (_, name) => (history.pushState(null, '', `#${name}`), setView(name));
  const tabs = Object.keys(VIEWS).map((name) => h(Tab, { key: name, value: name, label: name }));
  return h(
    Fragment,
    null,
    h(AppBar, { position: 'static', color: 'default' }, h(Tabs, { value: view, onChange: show }, tabs)),
    h('main', null, h(VIEWS[view], { tell })),
    h(Snackbar, { open: Boolean(message), message, autoHideDuration: 2000, onClose: () => tell('') }),
  );
}

createRoot(document.body.appendChild(document.createElement('div'))).render(h(Desk));
