// A form of Element Plus's controls. `state` is what the application holds.

import { ElForm, ElFormItem, ElOption, ElSelect, ElSlider, ElSwitch } from 'element-plus';
import 'element-plus/dist/index.css';
import { createApp, h, reactive } from 'vue';

const state = reactive({ active: true, alerts: false, size: 'Small', towns: ['Town 1', 'Town 2'], level: 10 });
Object.assign(window, { state });

/**
 * @param {string} label
 * @param {keyof typeof state} key
 * @param {import('vue').Component} control
 * @param {object} [settings]
 * @param {string[]} [options]
 */
function field(label, key, control, settings = {}, options = []) {
  const binding = { modelValue: state[key], 'onUpdate:modelValue': (value) => (state[key] = value) };
  const children = () => options.map((option) => h(ElOption, { key: option, label: option, value: option }));
  return h(ElFormItem, { label }, () => h(control, { ...binding, ...settings }, children));
}

const towns = Array.from({ length: 60 }, (_, at) => `Town ${at}`);
const render = () =>
  h(ElForm, () => [
    field('Active', 'active', ElSwitch),
    field('Alerts', 'alerts', ElSwitch),
    field('Size', 'size', ElSelect, {}, ['Small', 'Medium', 'Large']),
    field('Towns', 'towns', ElSelect, { multiple: true, filterable: true }, towns),
    field('Level', 'level', ElSlider),
  ]);
createApp({ render }).mount(document.body.appendChild(document.createElement('div')));
